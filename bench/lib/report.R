# Markdown output.

is_selected <- function(name) grepl(getOption("bench.pattern"), name)

# A failure costs its own row and the exit status, not the rest of the run.
or_report_failure <- function(name, value) {
  tryCatch(value, error = function(error) {
    message(name, ": ", conditionMessage(error))
    options(bench.failed = TRUE)
    list(problem = "failed")
  })
}

print_row <- function(...) cat("|", paste(c(...), collapse = " | "), "|\n")

print_header <- function(title, ...) {
  cat("\n## ", title, "\n\n", sep = "")
  print_row(...)
  print_row(rep("---", length(c(...))))
}

# Significant digits and a unit, or nothing for a value that was not measured.
figure <- function(x, unit = "", digits = 3) {
  if (length(x) == 0 || anyNA(x)) "" else paste0(sapply(signif(x, digits), format), unit)
}

duration <- function(seconds) {
  if (isTRUE(seconds < 0.1)) figure(1000 * seconds, " ms") else figure(seconds, " s")
}

count <- function(n) format(n, big.mark = ",", scientific = FALSE)

verdict <- function(target, met) {
  if (length(met) == 0) target else paste0(target, if (isTRUE(met)) ": met" else ": **missed**")
}
