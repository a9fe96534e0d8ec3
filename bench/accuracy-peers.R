# A data set with its splits and the peers' scores, which are kept until the data change.

peer_scores <- function(task, data, test) {
  models <- setdiff(names(accuracy_models[[task]]), "kernridge")
  arguments <- list(task = task, models = models, data = data, test = test)
  scores <- call_engine("openblas_r", "score_models", arguments)
  if (task == "classification") {
    return(scores[, c("accuracy", "log_loss")])
  }
  arrays <- list(x = predictor_matrix(data), y = data$y, test = do.call(cbind, test))
  c(unlist(call_engine("python", "accuracy.mean_rmse", arrays)), scores[, "rmse"])
}

# Enough splits for 300 test rows, from 3 to 15. With fewer, a small set's score is mostly noise,
# and the best of seven peers is the luckiest.
split_count <- function(task, n) {
  if (task == "regression") min(15, max(3, ceiling(1500 / n))) else 3
}

scored_set <- function(task, name, definition) {
  data <- eval(definition, globalenv())
  set <- list(data = data, test = test_splits(nrow(data), split_count(task, nrow(data))))
  file <- file.path(Sys.getenv("KERNRIDGE_CACHE"), task, paste0(name, ".rds"))
  if (!file.exists(file) || !identical(readRDS(file)[names(set)], set)) {
    message("Running the peers on ", name)
    dir.create(dirname(file), recursive = TRUE, showWarnings = FALSE)
    saveRDS(c(set, list(peers = peer_scores(task, data, set$test))), file)
  }
  readRDS(file)
}
