# Classes. Two have one latent function, the log odds of the second. More have one each, and those
# sum to zero.
multinomial_family <- function(classes) {
  classes <- as_utf8(classes)
  binary <- length(classes) == 2L
  owners <- if (binary) 2L else seq_along(classes) # the class of each latent function
  listed <- shorten(toString(classes), 120L)
  new_family(
    title = paste0("Kernel logistic regression, ", length(classes), " classes: ", listed),
    noun = "classes",
    outputs = classes,
    reported = owners,
    joint = TRUE,
    limits = c(0, 1),
    label = function(output) paste("Probability of", classes[[output]]),
    link_label = function(output) paste(if (binary) "Log odds" else "Link", "of", classes[output]),
    latents = function(outputs) seq_along(owners),
    linkinv = link_probabilities,
    jacobian = function(values, output, latent) {
      owner <- owners[[latent]]
      # 1 - p has no digits left where p is nearly 1, but the other classes' sum has.
      others <- if (output == owner) rowSums(values[, -owner, drop = FALSE]) else -values[, owner]
      values[, output] * others
    },
    link_of = function(link, output) (if (binary) cbind(-link, link) else link)[, output],
    scale = list(
      linkfun = function(p) stats::qlogis(pmin(1 - 1e-15, pmax(1e-15, p))),
      linkinv = stats::plogis,
      mu.eta = stats::dlogis
    ),
    criteria = c(reml = "marginal likelihood", loo = "leave-one-out loss"),
    posterior = laplace_posterior()
  )
}

log_softmax <- function(scores) {
  scores <- scores - scores[cbind(seq_len(nrow(scores)), max.col(scores, "first"))]
  scores - log(rowSums(exp(scores)))
}

with_reference <- function(values) cbind(numeric(nrow(values)), values)

# Between log odds against the first class and the link, which for several classes sums to zero.
to_link <- function(values) {
  if (ncol(values) == 1L) {
    return(values)
  }
  values <- with_reference(values)
  values - rowMeans(values)
}

to_log_odds <- function(link) if (ncol(link) == 1L) link else link[, -1L, drop = FALSE] - link[, 1L]

link_scores <- function(link) with_reference(to_log_odds(link))

# A column for each class.
link_probabilities <- function(link) exp(log_softmax(link_scores(link)))
