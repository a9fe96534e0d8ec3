# Averages of a classifier's probabilities over rows, with standard errors by the delta method.

# Positions among the fit's classes. Of two classes, the default is the second alone.
choose_classes <- function(fit, classes, arg = "responses") {
  if (is.null(classes) && length(fit$classes) == 2L) {
    return(2L)
  }
  choose_responses(list(blueprint = list(response = fit$classes)), classes, arg)
}

# The `estimate` and `error` of t(shares) %*% the probabilities on `rows`, for each column of
# `shares` within each of the `classes`.
probability_sums <- function(fit, state, rows, shares, classes, run) {
  probabilities <- link_probabilities(predict_rows(fit, state, rows, run))
  latents <- if (ncol(probabilities) == 2L) 2L else seq_len(ncol(probabilities))
  contrasts <- lapply(latents, function(j) {
    do.call(
      cbind,
      lapply(classes, function(k) {
        shares * probabilities[, k] * ((j == k) - probabilities[, j])
      })
    )
  })
  list(
    estimate = c(crossprod(shares, probabilities[, classes, drop = FALSE])),
    error = sqrt(pmax(0, diag(link_covariance(fit, state, rows, contrasts, run))))
  )
}

probability_difference <- function(fit, state, upper, lower, shares, classes, run) {
  both <- list(
    x = rbind(upper$x, lower$x),
    basis = rbind(upper$basis, lower$basis),
    offset = c(upper$offset, lower$offset),
    plan = state$plan
  )
  probability_sums(fit, state, both, matrix(c(shares, -shares)), classes, run)
}

# As estimate_effects(), for the probabilities of `classes`.
estimate_class_effects <- function(fit, state, rows, effects, classes, level, run) {
  table <- effect_table()
  notes <- character()
  for (effect in effects) {
    estimate <- if (is.null(effect$levels)) class_slope else class_contrasts
    own <- tryCatch(estimate(fit, state, rows, effect, classes, run), kernridge_error = identity)
    if (is.data.frame(own)) {
      table <- rbind(table, own)
    } else if (effect$strict) {
      stop(own)
    } else {
      reason <- sub("\n.*", "", conditionMessage(own))
      notes <- c(notes, paste0("The effect of ", effect$variable$name, " is left out. ", reason))
    }
  }
  table <- add_normal_inference(table[order(match(table$response, classes)), ], level)
  table$response <- if (!identical(classes, 2L) || length(fit$classes) > 2L) {
    fit$classes[table$response]
  }
  list(table = structure(table, rows = rows$n), notes = notes)
}

add_normal_inference <- function(table, level) {
  margin <- table$std.error * stats::qnorm((1 + level) / 2)
  statistic <- table$estimate / table$std.error
  data.frame(
    table,
    statistic,
    p.value = 2 * stats::pnorm(-abs(statistic)),
    conf.low = table$estimate - margin,
    conf.high = table$estimate + margin,
    row.names = NULL
  )
}

class_slope <- function(fit, state, rows, effect, classes, run) {
  ends <- slope_ends(fit, state, rows, effect$variable)
  slope <- probability_difference(fit, state, ends$upper, ends$lower, ends$shares, classes, run)
  if (!ends$rough) {
    link <- predict_rows(fit, state, rows, run)
    slopes <- variable_gradients(fit, state, rows, effect$variable, seq_len(ncol(link)), run)
    slope$estimate <- colSums(rows$shares * do.call(cbind, class_gradients(slopes, link)[classes]))
  }
  effect_table(classes, effect$variable$name, "slope", unname(slope$estimate), slope$error)
}

class_contrasts <- function(fit, state, rows, effect, classes, run) {
  levels <- effect$levels
  if (effect$count == 0L) {
    abort("It has {length(levels)} level{?s}.")
  }
  at_level <- function(i) {
    rows_with(fit, state, set_variable(rows$values, effect$variable, levels[i]))
  }
  first <- at_level(1L)
  contrasts <- paste(level_labels(levels), "-", level_labels(levels)[[1L]])
  tables <- lapply(seq_along(levels)[-1L], function(i) {
    change <- probability_difference(fit, state, at_level(i), first, rows$shares, classes, run)
    effect_table(classes, effect$variable$name, contrasts[[i]], change$estimate, change$error)
  })
  do.call(rbind, tables)
}
