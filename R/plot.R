#' Plot a kernel model
#'
#' `plot()` draws in base graphics, and [ggplot2::autoplot()] draws the same figures with ggplot2.
#' A large fit shows a fixed sample of its rows, and the figure says so.
#'
#' For a classifier, `"curve"` and `"effects"` show probabilities, `"calibration"` takes the place
#' of `"loo"` and `"residuals"`, and `response` is a class.
#'
#' @param x,object A fit from [kernridge()].
#' @param which A string. The default is `"curve"` for one variable, and `"loo"` for more.
#'   * `"curve"`: the fitted curve over the data, with its confidence band and, paler, the band for
#'     a new observation.
#'   * `"loo"`: observations against their leave-one-out predictions.
#'   * `"residuals"`: leave-one-out residuals against those predictions, with a smooth.
#'   * `"effects"`: for each variable, the mean prediction when all rows take each of its values
#'     (partial dependence), with its confidence band.
#'   * `"surface"`: the same for two numeric variables together.
#'   * `"relevance"`: each predictor's relevance, as in [summary.kernridge()].
#'   * `"tuning"`: the criterion against lambda, on the scale of a negative log likelihood.
#' @param variables A character vector: the variables for `"effects"`, which it then makes the
#'   default, or for `"surface"`. By default they are the nine, or the two, most relevant.
#' @param response A name or number: the response to show. The default is the first.
#' @param level A number between 0 and 1: the bands' coverage.
#' @param ... For `plot()`, arguments of [plot.default()] for each panel, such as `main`, `xlab` and
#'   `ylim`; `col`, `pch`, `cex`, `lwd` and `lty` style the data. For `autoplot()`, must be empty.
#' @return `plot()` invisibly returns the panels: for each, a list of its labels and of the data
#'   frames that were drawn. `autoplot()` returns a ggplot.
#' @examples
#' plot(kernridge(dist ~ speed, cars))
#'
#' fit <- kernridge(Ozone ~ Solar.R + Wind + Temp, airquality)
#' plot(fit)
#' plot(fit, "effects")
#' plot(fit, "surface", c("Wind", "Temp"))
#' @export
plot.kernridge <- function(x, which = NULL, variables = NULL, response = NULL, level = 0.95, ...) {
  settings <- check_graphical(list(...))
  panels <- figure_data(x, which, variables, response, level)
  grDevices::dev.hold()
  on.exit(grDevices::dev.flush())
  several <- length(panels) > 1L
  if (several) {
    before <- graphics::par(c("mfrow", "cex", "mex", "mar", "oma"))
    on.exit(graphics::par(before), add = TRUE)
    graphics::par(mfrow = panel_layout(length(panels)), mar = c(3.8, 4, 0.8, 0.8))
    graphics::par(oma = c(0, 0, if (is.null(settings$main)) 1.5 else 3.5, 0))
  }
  for (panel in panels) {
    draw_panel(panel, if (several) settings[names(settings) != "main"] else settings)
  }
  if (several) {
    graphics::title(settings$main, outer = TRUE, line = 1.8)
  }
  size <- 0.85 * graphics::par("cex")
  graphics::mtext(panels[[1L]]$note, 3L, 0.2, several, adj = 0.99, cex = size, col = ink$text)
  invisible(panels)
}

ink <- list(
  fit = "#1F5C99",
  band = "#1F5C9947",
  outer_band = "#1F5C991A",
  point = "#26262699",
  accent = "#D1495B",
  grid = "grey92",
  text = "grey35"
)

surface_colours <- function() grDevices::hcl.colors(64L, "YlGnBu", rev = TRUE)[1:54]

# Points shrink as they crowd.
point_size <- function(panel) {
  max(0.35, min(0.9, 2.2 / NROW(panel$points)^0.2)) * if (is.null(panel$surface)) 1 else 0.6
}

has_contours <- function(surface) diff(range(surface$z)) > 1e-10 * max(abs(surface$z))

panel_layout <- function(count) {
  columns <- if (count == 4L) 2L else min(count, max(3L, ceiling(sqrt(count))))
  c(ceiling(count / columns), columns)
}

check_graphical <- function(settings) {
  known <- c(names(formals(graphics::plot.default)), graphical_parameters)
  labels <- names(settings) %||% character(length(settings))
  unknown <- !sub("[.].*", "", labels) %in% sub("[.].*", "", known) | !nzchar(labels)
  do.call(check_no_dots, settings[unknown])
  settings
}

graphical_parameters <- c(
  "adj", "bg", "bty", "cex", "col", "family", "fg", "font", "lab", "las", "lty", "lwd", "mgp",
  "pch", "tck", "tcl", "xaxp", "xaxs", "xaxt", "xpd", "yaxp", "yaxs", "yaxt"
)
