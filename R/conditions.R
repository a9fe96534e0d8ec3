# Classed conditions. `message` is a cli template, interpolated in the caller's frame; its
# elements may be named "i" or "x" to become bullets. `...` become fields of the condition.

abort <- function(message, ..., class = NULL) {
  class <- c(class, "kernridge_error", "error")
  stop(new_condition(format_template(message, parent.frame()), class, list(...)))
}

warn <- function(message, ..., class = NULL) {
  class <- c(class, "kernridge_warning", "warning")
  warning(new_condition(format_template(message, parent.frame()), class, list(...)))
}

inform <- function(message, ..., class = NULL) {
  text <- paste0(format_template(message, parent.frame()), "\n")
  base::message(new_condition(text, c(class, "kernridge_message", "message"), list(...)))
}

# Evaluates `expr`, and gives any error of base R or of the user's code a `headline` and our class.
explain_errors <- function(expr, headline) {
  withCallingHandlers(expr, error = function(error) {
    check_allocation(error)
    abort(c("{as_utf8(headline)}", x = "{as_utf8(conditionMessage(error))}"))
  })
}

new_condition <- function(text, class, fields) {
  structure(c(list(message = text, call = NULL), fields), class = c(class, "condition"))
}

# Lines are neither wrapped nor coloured, so a message reads the same in logs and in tests.
format_template <- function(template, env) {
  template[] <- gsub("\n *", " ", template) # A long line may be broken in the source.
  lines <- vapply(template, function(line) cli::format_inline(line, .envir = env), "")
  symbols <- c(i = cli::symbol$info, x = cli::symbol$cross, `*` = cli::symbol$bullet)
  bullets <- symbols[match(names(template) %||% "", names(symbols))]
  prefixes <- ifelse(is.na(bullets), "", paste0(bullets, " "))
  paste0(prefixes, cli::ansi_strip(lines), collapse = "\n")
}

`%||%` <- function(x, y) if (is.null(x)) y else x
