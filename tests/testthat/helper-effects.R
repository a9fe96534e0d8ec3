# Slopes and averages from predict() alone.

central_gradient <- function(fit, data, variables = colnames(data), step = 1e-5, ...) {
  slopes <- lapply(variables, function(name) {
    up <- down <- data
    up[, name] <- data[, name] + step
    down[, name] <- data[, name] - step
    (predict(fit, up, ...) - predict(fit, down, ...)) / (2 * step)
  })
  do.call(cbind, slopes)
}

# The estimate and standard error of sum(shares * (f(upper) - f(lower))).
mean_difference <- function(fit, upper, lower, shares = rep(1 / nrow(upper), nrow(upper))) {
  joint <- predict(fit, rbind(upper, lower), covariance = TRUE)
  contrast <- c(shares, -shares)
  c(sum(contrast * joint$fit), sqrt(drop(contrast %*% joint$covariance %*% contrast)))
}

mixed_data <- function(n = 60L, seed = 1L) {
  withr::local_seed(seed)
  data <- data.frame(
    a = rnorm(n),
    b = rlnorm(n),
    k = rep_len(c(2, 4, 8), n),
    flag = rbinom(n, 1L, 0.5),
    g = factor(sample(c("u", "v", "w"), n, TRUE)),
    w = runif(n, 0.5, 2)
  )
  data$y <- sin(data$a) + log(data$b) + data$flag * data$a + (data$g == "v") + rnorm(n, sd = 0.2)
  data
}
