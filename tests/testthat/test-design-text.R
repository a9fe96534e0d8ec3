measured <- withr::with_seed(1L, data.frame(x = runif(40L), y = rnorm(40L)))

# The same word in each encoding, and last as bytes that are not valid.
spellings <- function() {
  word <- "Z\u00fcrich"
  latin1 <- iconv(word, "UTF-8", "latin1")
  marked <- function(x, encoding) `Encoding<-`(x, encoding)
  list(word, latin1, marked(word, "unknown"), marked(word, "bytes"), marked(latin1, "unknown"))
}

use_methods <- function(fit, data) {
  withr::local_pdf(NULL)
  utils::capture.output(print(fit), print(summary(fit)), print(coef(fit)))
  undrawn <- c("curve", "surface", "tuning")
  # Devices warn of the characters that their fonts lack.
  suppressWarnings(for (kind in setdiff(plot_kinds(fit), undrawn)) plot(fit, kind))
  type <- if (is_classifier(fit)) "prob" else "response"
  c(
    predict(fit, data, type = type), predict(fit, data, type = "gradient"),
    average_effects(fit)$estimate, model.matrix(fit), nrow(model.frame(fit))
  )
}

for (locale in c(Sys.getlocale("LC_CTYPE"), "C")) {
  test_that(paste("text in any encoding works as levels, names and classes in locale", locale), {
    withr::local_locale(c(LC_CTYPE = locale))
    answers <- function(word, convert) {
      labels <- c("Bern", word)
      data <- data.frame(y = measured$y, g = convert(1:2, labels), a = measured$x)
      data$h <- convert(c(1, 1, 2, 3), c("Basel", labels))
      names(data)[[3L]] <- word
      shards <- kernridge_shards(list(data[1:20, ], data[21:40, ]), identity)
      c(
        use_methods(kernridge(y ~ ., data, kernel_rbf(1), 0.1, fixed = ~h), data),
        use_methods(kernridge(h ~ ., data, kernel_rbf(1), 0.1), data),
        predict(kernridge(y ~ .^2, data, kernel_rbf(3), 0.1), data),
        predict(kernridge(y ~ ., shards, kernel_linear(), 0.1), data)
      )
    }
    for (convert in list(function(codes, labels) labels[codes], function(codes, labels) {
      new_factor(as.integer(codes), labels)
    })) {
      expected <- unname(answers("Zurich", convert))
      for (word in spellings()) expect_equal(unname(answers(word, convert)), expected)
    }
  })

  test_that(paste("a word is the same level and name in every encoding in locale", locale), {
    withr::local_locale(c(LC_CTYPE = locale))
    with_word <- function(word) {
      stats::setNames(data.frame(measured$y[1:20], c("Bern", word)), c("y", word))
    }
    for (trained in spellings()[1:4]) {
      fit <- kernridge(y ~ ., with_word(trained), kernel_rbf(1), 0.1)
      for (word in spellings()[1:4]) expect_equal(predict(fit, with_word(word)), fitted(fit))
    }
  })
}
