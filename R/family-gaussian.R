# Numeric responses. Each is its own latent function, with its own lambda and noise.
gaussian_family <- function(responses) {
  responses <- as_utf8(responses)
  label <- function(output) responses[[output]]
  new_family(
    title = "Kernel ridge regression",
    noun = "responses",
    outputs = responses,
    reported = seq_along(responses),
    joint = FALSE,
    limits = NULL,
    label = label,
    link_label = label,
    latents = identity,
    linkinv = identity,
    jacobian = function(values, output, latent) as.double(output == latent),
    link_of = function(link, output) link[, output],
    scale = list(linkfun = identity, linkinv = identity, mu.eta = function(eta) 1),
    criteria = c(reml = "REML", loo = "leave-one-out error"),
    posterior = gaussian_process_posterior()
  )
}
