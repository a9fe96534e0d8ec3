# Through parsnip and caret, beside kernlab through the same framework, on a current R. A null model
# does no work, so its time is the framework's own.

in_framework <- function(run, ...) {
  do.call(ours, list(run, NULL, ..., engine = "ours_current"))
}

beside_kernlab <- function(name, n, fit, our_model, label, their_model, null_model) {
  job(
    paste0(name, ", n = ", count(n)), synthetic(n),
    in_framework(fit(our_model)),
    do.call(r_peer, list(paste0(label, ", kernlab"), fit(their_model), NULL, target = 2)),
    in_framework(fit(null_model), label = "null model"),
    budget = 2
  )
}

for (n in c(50, 500, 5000)) {
  beside_kernlab(
    "parsnip", n, function(model) bquote(parsnip::fit(.(model), y ~ ., train)),
    quote(kernridge::kernel_ridge("regression", penalty = 0.1, lengthscale = sqrt(10))),
    "svm_rbf()", quote(parsnip::svm_rbf("regression", rbf_sigma = 0.05)),
    quote(parsnip::null_model("regression"))
  )
}

by_caret <- function(model) {
  bquote(caret::train(y ~ ., train, method = .(model), trControl = caret::trainControl("cv", 3)))
}

# It has our grid, and predicts a column of the data for each setting.
caret_null_model <- quote(utils::modifyList(kernridge_caret(), list(
  fit = function(...) list(),
  predict = function(modelFit, newdata, submodels = NULL) { # nolint: object_name_linter.
    if (is.null(submodels)) newdata[, 1] else rep(list(newdata[, 1]), nrow(submodels) + 1)
  }
)))

for (n in c(50, 500, 2000)) {
  beside_kernlab(
    "caret, 3 folds", n, by_caret, quote(kernridge_caret()),
    "svmRadialSigma", "svmRadialSigma", caret_null_model
  )
}

# Adds the time inside the package's entry points, with any garbage collection that falls there,
# to the first of `clock$runs`.
start_clock <- quote({
  clock <- new.env()
  timed <- function(entry) {
    force(entry)
    function(...) {
      list(...) # Making the arguments is the framework's work.
      start <- as.numeric(Sys.time())
      on.exit(clock$runs[[1]] <- clock$runs[[1]] + (as.numeric(Sys.time()) - start))
      entry(...)
    }
  }
  assignInNamespace("kernridge_engine", timed(kernridge_engine), "kernridge")
  for (method in list(c("predict", "kernridge"), c("multi_predict", "_kernridge"))) {
    entry <- getFromNamespace(paste(method, collapse = "."), "kernridge")
    registerS3method(method[[1]], method[[2]], timed(entry), asNamespace("parsnip"))
  }
})

# The 20 penalties span their default range, and go to `grids` calls of tune_grid().
time_in_tune <- function(name, grids) {
  setup <- bquote({
    .(start_clock)
    set.seed(1) # tune needs a random stream to exist.
    holdout <- rsample::make_splits(train, cbind(y = y_test, test))
    resamples <- rsample::manual_rset(list(holdout), "holdout")
    model <- kernridge::kernel_ridge("regression", parsnip::tune(), sqrt(10))
    grids <- split(data.frame(penalty = 10^seq(-4, 1, length.out = 20)), 1:20 %% .(grids))
  })
  run <- quote({
    clock$runs <- c(0, clock$runs)
    for (grid in grids) tune::tune_grid(model, y ~ ., resamples, grid = grid)
  })
  answer <- quote(stats::median(utils::head(clock$runs, -1))) # The first run was the warm-up.
  side <- do.call(ours, list(run, answer, setup, engine = "ours_current"))
  measured <- measure(name, side, synthetic(2000), budget = 4)
  replace(measured, "seconds", list(measured$answer))
}

name <- "time in kernridge during tune_grid(), 20 penalties, n = 2,000"
if (is_selected(name)) {
  shared <- time_in_tune(name, grids = 1)
  separate <- time_in_tune(name, grids = 20)
  ratio <- separate$seconds / shared$seconds
  print_row(
    name, time_cell(shared), "a fit for each penalty", time_cell(separate), figure(ratio, "x"),
    verdict("3x", ratio >= 3), "", "", ""
  )
}

job(
  "start R and library(kernridge)", list(),
  in_framework(quote(system2(file.path(R.home("bin"), "Rscript"), "-e 'library(kernridge)'"))),
  max_seconds = 0.3
)
