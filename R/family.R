# A family says how a fit's latent functions become its outputs: the responses themselves, or the
# probabilities of classes. Effects, gradients, plots and integrations see a fit only through it.
#   title      the model's name in print()
#   noun       what the outputs are, in the plural
#   outputs    their names; `reported` numbers those that are shown by default
#   joint      whether the outputs are one model with one lambda, or each is a model of its own
#   limits     the least and greatest value of an output, or NULL
#   label      function(output): an axis label; `link_label` is that of its latent function
#   latents    function(outputs): the latent functions that those depend on
#   linkinv    function(link): a column for each output
#   jacobian   function(values, output, latent): each row's derivative of one in the other
#   link_of    function(link, output): the latent value that stands for an output
#   scale      the link on which an output's interval is symmetric, as from make.link()
#   criteria   the names of what `select` minimises
#   posterior  the operations that give its uncertainty (see posterior.R)
new_family <- function(title, noun, outputs, reported, joint, limits, label, link_label, latents,
                       linkinv, jacobian, link_of, scale, criteria, posterior) {
  criteria <- c(criteria, gcv = "GCV", cv = "cross-validation")
  as.list(environment())
}

fit_family <- function(fit) {
  if (is.null(fit[["classes"]])) {
    gaussian_family(fit$blueprint$response)
  } else {
    multinomial_family(fit[["classes"]])
  }
}

output_names <- function(fit) fit_family(fit)$outputs

# Positions among the outputs, from their names or numbers.
choose_outputs <- function(fit, outputs, arg = "responses") {
  family <- fit_family(fit)
  if (is.null(outputs)) {
    return(family$reported)
  }
  names <- family$outputs
  chosen <- match_text(outputs, if (is.numeric(outputs)) seq_along(names) else names)
  if (length(chosen) == 0L || anyNA(chosen)) {
    abort("{.arg {arg}} must name or number the {family$noun}: {.field {utils::head(names, 10L)}}.")
  }
  unique(chosen)
}

# The contrasts of each latent function whose sum is, to first order, t(shares) %*% outputs. They
# have a column for each column of `shares` and each of the `outputs`, ordered by output.
linearised <- function(fit, values, shares, outputs) {
  jacobian <- fit_family(fit)$jacobian
  lapply(seq_len(ncol(fit$model$coefficients)), function(latent) {
    slopes <- lapply(outputs, function(k) shares * jacobian(values, k, latent))
    do.call(cbind, slopes) * fit$units$spread[[latent]]
  })
}
