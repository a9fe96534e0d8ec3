# Fits that earlier releases saved, brought to the current format one step at a time.

migrate_fit <- function(fit) {
  if (fit$format == 1L) fit <- migrate_format_1(fit)
  fit
}

# Format 1 had no spare columns for new levels, and applied contrasts without model.matrix().
migrate_format_1 <- function(fit) {
  for (role in intersect(c("x", "fixed"), names(fit$blueprint$parts))) {
    plans <- fit$blueprint$parts[[role]]$layout$plans
    if (length(plans) > 0L) {
      fit$blueprint$parts[[role]]$layout$plans <- lapply(plans, migrate_plan_1, role == "fixed")
    }
  }
  fit$format <- 2L
  fit
}

# Treatment contrasts were indicators without a label for the first level.
migrate_plan_1 <- function(plan, fixed) {
  as_in_lm <- fixed || has_contrasts(plan)
  lapply(plan, function(variable) {
    if (variable$coding %in% c("numeric", "id")) {
      return(variable)
    }
    if (!as_in_lm) {
      return(c(variable, spare = FALSE))
    }
    dropped <- length(variable$labels) < length(variable$levels)
    variable$reduced <- variable$coding == "contrast" || dropped
    variable$contrasts <- variable$contrasts %||% "contr.treatment"
    variable$coding <- "contrast"
    variable
  })
}
