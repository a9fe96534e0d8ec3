# The entry for kernel_ridge() in parsnip's database, made once both packages are loaded.

register_with_parsnip <- function(...) {
  model <- "kernel_ridge"
  engine <- "kernridge"
  if (model %in% parsnip::get_from_env("models")) {
    return(invisible())
  }
  fitting <- list(
    interface = "formula",
    protect = c("formula", "data", "weights"),
    func = c(pkg = "kernridge", fun = "kernridge_engine"),
    defaults = list()
  )
  encoding <- list(
    predictor_indicators = "none",
    compute_intercept = FALSE,
    remove_intercept = FALSE,
    allow_sparse_x = TRUE
  )
  modules <- prediction_modules()
  parsnip::set_new_model(model)
  for (mode in names(modules)) {
    parsnip::set_model_mode(model, mode)
    parsnip::set_model_engine(model, mode, engine)
    parsnip::set_fit(model, mode, engine, fitting)
    parsnip::set_encoding(model, mode, engine, encoding)
    for (type in names(modules[[mode]])) {
      parsnip::set_pred(model, mode, engine, type, modules[[mode]][[type]])
    }
  }
  parsnip::set_dependency(model, engine, "kernridge")
  penalty <- list(pkg = "dials", fun = "penalty", range = c(-4, 1))
  parsnip::set_model_arg(model, engine, "penalty", "lambda", penalty, has_submodel = TRUE)
  for (name in c("lengthscale", "kernel")) {
    parameter <- list(pkg = "kernridge", fun = paste0("param_", name))
    parsnip::set_model_arg(model, engine, name, name, parameter, has_submodel = FALSE)
  }
}

prediction_modules <- function() {
  module <- function(post, ...) {
    arguments <- list(object = quote(object$fit), newdata = quote(new_data), ...)
    func <- c(pkg = "stats", fun = "predict")
    list(pre = engine_rows, post = post, func = func, args = arguments)
  }
  limits <- function(...) {
    module(parsnip_limits, ..., level = quote(level), se.fit = quote(std_error))
  }
  list(
    regression = list(
      numeric = module(parsnip_numbers),
      conf_int = limits(interval = "confidence"),
      pred_int = limits(interval = "prediction"),
      raw = module(NULL)
    ),
    classification = list(
      class = module(NULL, type = "class"),
      prob = module(function(result, object) as.data.frame(result), type = "prob"),
      conf_int = limits(interval = "confidence", type = "prob"),
      raw = module(NULL)
    )
  )
}

# New rows in the form that the engine's fit reads. parsnip turns any table with a sparse column
# into a sparse matrix, except for multi_predict().
engine_rows <- function(new_data, object) {
  if (!is.null(object$fit$blueprint$formula)) {
    if (is_sparse(new_data)) new_data <- sparsevctrs::coerce_to_sparse_data_frame(new_data)
    return(new_data)
  }
  if (!is.data.frame(new_data) || !sparsevctrs::has_sparse_elements(new_data)) {
    return(new_data)
  }
  sparsevctrs::coerce_to_sparse_matrix(new_data[vapply(new_data, is.numeric, NA)])
}

parsnip_numbers <- function(result, object) {
  as_tidy(suffixed_columns(result, ".pred"), NROW(result))
}

parsnip_limits <- function(result, object) {
  columns <- predicted_columns(result, c(lwr = ".pred_lower", upr = ".pred_upper"), ".std_error")
  as_tidy(columns, length(columns[[1L]]))
}
