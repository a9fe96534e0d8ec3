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
  graphics::mtext(
    panels[[1L]]$note,
    line = 0.2,
    outer = several,
    adj = 0.99,
    cex = 0.85 * graphics::par("cex"),
    col = ink$text
  )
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
point_size <- function(count) max(0.35, min(0.9, 2.2 / count^0.2))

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
  "adj",
  "bg",
  "bty",
  "cex",
  "col",
  "family",
  "fg",
  "font",
  "lab",
  "las",
  "lty",
  "lwd",
  "mgp",
  "pch",
  "tck",
  "tcl",
  "xaxp",
  "xaxs",
  "xaxt",
  "xpd",
  "yaxp",
  "yaxs",
  "yaxt"
)

draw_panel <- function(panel, settings) {
  styled <- names(settings) %in% c("col", "bg", "pch", "cex", "lwd", "lty")
  style <- settings[styled]
  if (!is.null(panel$bars)) {
    return(draw_bars(panel, settings))
  }
  open_panel(panel, settings[!styled])
  if (!is.null(panel$surface)) {
    draw_surface(panel$surface)
  }
  for (name in c("outer_band", "band")) {
    band <- panel[[name]]
    if (NROW(band) > 0L) {
      x <- as.double(band$x)
      graphics::polygon(
        c(x, rev(x)),
        c(band$lower, rev(band$upper)),
        col = ink[[name]],
        border = NA
      )
    }
  }
  if (!is.null(panel$guide)) {
    graphics::abline(coef = panel$guide, col = ink$text, lty = 2L)
  }
  if (!is.null(panel$rug)) {
    graphics::rug(panel$rug$x, 0.025, col = ink$point, quiet = TRUE)
  }
  draw_data(panel, style)
}

draw_data <- function(panel, style) {
  # The user's style goes to the points if there are any, and else to the estimates.
  draw <- function(fun, layer, defaults, own = style) {
    if (!is.null(layer)) {
      do.call(
        fun,
        c(list(as.double(layer$x), as.double(layer$y)), utils::modifyList(defaults, own))
      )
    }
  }
  size <- point_size(NROW(panel$points)) * if (is.null(panel$surface)) 1 else 0.6
  draw(graphics::points, panel$points, list(pch = 19L, col = ink$point, cex = size, lwd = 0.1))
  if (!is.null(panel$points)) {
    style <- style[names(style) %in% c("lwd", "lty")]
  }
  draw(graphics::lines, panel$line, list(col = ink$fit, lwd = 2))
  if (!is.null(panel$ranges)) {
    at <- as.double(panel$ranges$x)
    colour <- style$col %||% ink$fit
    graphics::segments(at, panel$ranges$lower, at, panel$ranges$upper, col = colour, lwd = 2)
  }
  draw(graphics::points, panel$ranges, list(pch = 19L, col = ink$fit, cex = 1.2))
  draw(graphics::points, panel$marker, list(pch = 19L, col = ink$accent, cex = 1.2), list())
}

# An empty frame that holds all of the panel's layers, with a light grid.
open_panel <- function(panel, settings) {
  layers <- Filter(is.data.frame, panel[names(panel) != "rug"])
  x <- layers[[1L]]$x
  y <- panel$surface$y %||% unlist(lapply(layers, `[`, -1L))
  frame <- list(
    x = if (is.factor(x)) {
      c(0.5, nlevels(x) + 0.5)
    } else {
      range(do.call(c, unname(lapply(layers, `[[`, "x"))), na.rm = TRUE)
    },
    y = panel$ylim %||% range(y, finite = TRUE),
    type = "n",
    xlab = panel$xlab,
    ylab = panel$ylab,
    bty = "n",
    las = 1L,
    tcl = -0.25,
    mgp = c(2.6, 0.6, 0),
    fg = "grey60",
    col.axis = ink$text,
    log = if (isTRUE(panel$log_x)) "x" else "",
    xaxt = if (is.factor(x)) "n" else "s"
  )
  if (!is.null(panel$surface)) {
    frame[c("xaxs", "yaxs", "main", "font.main", "cex.main")] <- list("i", "i", panel$zlab, 1L, 1)
  }
  # Long numbers would run into the axis's label.
  if (max(nchar(format(pretty(frame$y)))) > 4L) {
    frame$las <- 0L
  }
  do.call(graphics::plot, utils::modifyList(frame, settings), quote = TRUE)
  if (is.factor(x)) {
    draw_levels(levels(x))
  }
  graphics::abline(h = graphics::axTicks(2L), col = ink$grid)
}

# Labels shrink to fit, and then take turns on two lines, so that none goes missing.
draw_levels <- function(labels) {
  at <- seq_along(labels)
  room <- 0.9 / max(graphics::strwidth(labels))
  lines <- if (room < 0.75) 2L else 1L
  for (line in seq_len(lines)) {
    own <- at %% lines == line %% lines
    graphics::axis(
      1L,
      at[own],
      labels[own],
      tick = FALSE,
      col.axis = ink$text,
      mgp = c(0, 0.9 * line - 0.5, 0),
      gap.axis = 0,
      cex.axis = max(0.6, min(1, lines * room))
    )
  }
}

draw_surface <- function(surface) {
  x <- unique(as.double(surface$x))
  y <- unique(as.double(surface$y))
  z <- matrix(surface$z, length(x))
  raster <- identical(grDevices::dev.capabilities("rasterImage")$rasterImage, "yes")
  graphics::image(x, y, z, col = surface_colours(), add = TRUE, useRaster = raster)
  if (diff(range(z)) > 1e-10 * max(abs(z))) {
    graphics::contour(x, y, z, add = TRUE, col = "grey15", labcex = 0.8, lwd = 0.7)
  }
}

draw_bars <- function(panel, settings) {
  bars <- panel$bars[rev(seq_len(nrow(panel$bars))), ]
  margins <- graphics::par("mai")
  widest <- max(graphics::strwidth(bars$label, "inches"))
  margins[[2L]] <- min(widest + 0.3, graphics::par("fin")[[1L]] / 2)
  before <- graphics::par(mai = margins)
  on.exit(graphics::par(before))
  defaults <- list(
    height = bars$value,
    names.arg = bars$label,
    horiz = TRUE,
    las = 1L,
    border = NA,
    col = ink$fit,
    xlab = panel$xlab,
    xlim = range(pretty(c(0, bars$value))),
    space = 0.4,
    tcl = -0.25,
    mgp = c(2.6, 0.6, 0),
    fg = "grey60",
    col.axis = ink$text
  )
  do.call(graphics::barplot, utils::modifyList(defaults, settings), quote = TRUE)
}
