# The entry for kernel_ridge() in parsnip's database, made once both packages are loaded.

register_with_parsnip <- function(...) {
  model <- "kernel_ridge"
  engine <- "kernridge"
  if (model %in% parsnip::get_from_env("models")) {
    return(invisible())
  }
  modules <- prediction_modules()
  parsnip::set_new_model(model)
  for (mode in names(modules)) {
    parsnip::set_model_mode(model, mode)
    parsnip::set_model_engine(model, mode, engine)
    parsnip::set_fit(
      model,
      mode,
      engine,
      list(
        interface = "formula",
        protect = c("formula", "data", "weights"),
        func = c(pkg = "kernridge", fun = "kernridge_engine"),
        defaults = list()
      )
    )
    parsnip::set_encoding(
      model,
      mode,
      engine,
      list(
        predictor_indicators = "none",
        compute_intercept = FALSE,
        remove_intercept = FALSE,
        allow_sparse_x = FALSE
      )
    )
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
    list(pre = NULL, post = post, func = c(pkg = "stats", fun = "predict"), args = arguments)
  }
  limits <- function(interval, ...) {
    module(
      parsnip_limits,
      interval = interval,
      level = quote(level),
      se.fit = quote(std_error),
      ...
    )
  }
  list(
    regression = list(
      numeric = module(parsnip_numbers),
      conf_int = limits("confidence"),
      pred_int = limits("prediction"),
      raw = module(NULL)
    ),
    classification = list(
      class = module(NULL, type = "class"),
      prob = module(function(result, object) as.data.frame(result), type = "prob"),
      conf_int = limits("confidence", type = "prob"),
      raw = module(NULL)
    )
  )
}

parsnip_numbers <- function(result, object) {
  if (is.matrix(result)) {
    as_tidy(suffixed_columns(result, ".pred"), nrow(result))
  } else {
    unname(result)
  }
}

parsnip_limits <- function(result, object) {
  limits <- if (is.list(result)) result$fit else result
  columns <- c(
    limit_columns(limits, c(lwr = ".pred_lower", upr = ".pred_upper")),
    if (is.list(result)) suffixed_columns(result$se.fit, ".std_error")
  )
  as_tidy(columns, nrow(limits))
}
