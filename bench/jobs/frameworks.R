# Through parsnip and caret, beside kernlab through the same framework, on a current R.

in_framework <- function(run, ...) {
  do.call(ours, list(substitute(run), NULL, ..., engine = "ours_current"), envir = parent.frame())
}

by_parsnip <- function(penalty) {
  bquote(parsnip::fit(
    kernridge::kernel_ridge("regression", penalty = .(penalty), lengthscale = .(sqrt(10))),
    y ~ .,
    train
  ))
}

for (n in c(50, 500, 5000)) {
  job(
    paste("parsnip, n =", count(n)),
    synthetic(n),
    in_framework(.(by_parsnip(0.1))),
    r_peer(
      "svm_rbf(), kernlab",
      parsnip::fit(parsnip::svm_rbf("regression", rbf_sigma = 0.05), y ~ ., train),
      NULL,
      target = 2
    ),
    budget = 0.5
  )
}

folds <- quote(caret::trainControl("cv", 3))
for (n in c(50, 500, 2000)) {
  job(
    paste("caret, 3 folds, n =", count(n)),
    synthetic(n),
    in_framework(
      caret::train(y ~ ., train, method = kernridge_caret(), trControl = .(folds))
    ),
    r_peer(
      "svmRadialSigma, kernlab",
      caret::train(y ~ ., train, method = "svmRadialSigma", trControl = .(folds)),
      NULL,
      target = 2
    ),
    budget = 0.5
  )
}

# tune_grid() fits once, and then asks for one penalty at a time.
job(
  "20 penalties through parsnip, n = 2,000",
  synthetic(2000, n_test = 500),
  in_framework({
    fit <- .(by_parsnip(0.03))
    for (each in 10^seq(-4, 1, length.out = 20)) {
      parsnip::multi_predict(fit, test, penalty = each)
    }
  }),
  in_framework(
    for (each in 10^seq(-4, 1, length.out = 20)) {
      predict(.(by_parsnip(quote(each))), test)
    },
    label = "a fit for each penalty",
    target = 3
  ),
  budget = 2
)

job(
  "start R and library(kernridge)",
  list(),
  in_framework(system2(file.path(R.home("bin"), "Rscript"), "-e 'library(kernridge)'")),
  max_seconds = 0.3
)
