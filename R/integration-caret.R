#' Kernel ridge regression for caret
#'
#' A model for the `method` argument of `caret::train()`, for regression and classification. It
#' tunes `lengthscale` and `lambda`, and one fit for each length scale serves all of its lambdas.
#'
#' With p predictors, the default grid has length scales from `sqrt(p) / 2` to `4 * sqrt(p)`
#' standard deviations, and lambdas from 0.001 to 1. Random search goes three times further each way
#' for the length scale, and ten times for lambda. Give `tuneGrid` for other values, and always with
#' `scale = FALSE`.
#'
#' `train()` passes its `weights`, and arguments that it does not know, to [kernridge()]. It does
#' not resample the latter, so `fixed`, `subset` and labels for `folds` don't apply.
#' `caret::varImp()` gives the relevance of [summary.kernridge()].
#'
#' @param kernel A kernel with a length scale left open, such as `kernel_matern(nu = 2.5)`, or a
#'   string: `"rbf"`, `"matern"`, `"laplace"` or `"rational_quadratic"`.
#' @return A list that describes the model to caret.
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#' \donttest{
#' folds <- caret::trainControl("cv", number = 4)
#' caret::train(mpg ~ wt + hp, mtcars, method = kernridge_caret(), trControl = folds)
#' }
#' @export
kernridge_caret <- function(kernel = "rbf") {
  framework_kernel(kernel, lengthscale = 1)
  list(
    label = "Kernel Ridge Regression",
    library = "kernridge",
    type = c("Regression", "Classification"),
    parameters = data.frame(
      parameter = c("lengthscale", "lambda"),
      class = "numeric",
      label = c("Length Scale", "Penalty")
    ),
    grid = caret_grid,
    loop = caret_loop,
    # nolint start: object_name_linter.
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      chosen <- framework_kernel(kernel, param$lengthscale)
      fit_with_values(list(x, y, kernel = chosen, lambda = param$lambda, weights = wts, ...))
    },
    predict = function(modelFit, newdata, submodels = NULL) {
      finish <- if (is_classifier(inner_fit(modelFit))) likeliest_class else as.vector
      caret_predictions(modelFit, newdata, submodels, finish)
    },
    prob = function(modelFit, newdata, submodels = NULL) {
      caret_predictions(modelFit, newdata, submodels, as.data.frame)
    },
    # nolint end
    varImp = caret_importance,
    predictors = function(x, ...) inner_fit(x)$blueprint$predictors,
    levels = function(x) levels(inner_fit(x)[["observed"]]),
    sort = function(x) x[order(-x$lambda, -x$lengthscale), ], # smoothest first
    tags = c("Kernel Method", "L2 Regularization", "Accepts Case Weights")
  )
}

# Standardised rows are about sqrt(2 p) apart.
caret_grid <- function(x, y, len = 3, search = "grid") {
  widths <- log(sqrt(ncol(x)) * c(1 / 2, 4))
  lambdas <- log(c(1e-3, 1))
  if (search != "grid") {
    draw <- function(range, margin) {
      exp(stats::runif(len, range[[1L]] - log(margin), range[[2L]] + log(margin)))
    }
    return(data.frame(lengthscale = draw(widths, 3), lambda = draw(lambdas, 10)))
  }
  spread <- function(range) {
    signif(exp(if (len == 1) mean(range) else seq(range[[1L]], range[[2L]], length.out = len)), 3)
  }
  expand.grid(lengthscale = spread(widths), lambda = spread(lambdas))
}

caret_loop <- function(grid) {
  groups <- penalty_groups(grid, "lambda")
  list(
    loop = grid[vapply(groups, `[[`, 0L, 1L), ],
    submodels = lapply(groups, function(rows) grid[rows[-1L], "lambda", drop = FALSE])
  )
}

# With submodels, caret wants a list that starts with the fit's own lambda.
caret_predictions <- function(fit, newdata, submodels, finish) {
  if (is.null(submodels)) {
    type <- if (is_classifier(inner_fit(fit))) "prob" else "response"
    return(finish(stats::predict(fit, newdata, type = type)))
  }
  lapply(predict_penalties(fit, newdata, c(fit$lambda, submodels$lambda), "lambda"), finish)
}

caret_importance <- function(object, ...) {
  check_no_dots(...)
  relevance <- output_relevance(object, 1L) %||% abort("There are too many predictors to compare.")
  data.frame(Overall = relevance[, 1L], row.names = rownames(relevance))
}
