# One panel (see plot-data.R) in base graphics.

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
  for (name in intersect(c("outer_band", "band"), names(panel))) {
    band <- panel[[name]]
    x <- as.double(band$x)
    graphics::polygon(c(x, rev(x)), c(band$lower, rev(band$upper)), col = ink[[name]], border = NA)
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
      do.call(fun, c(lapply(layer[c("x", "y")], as.double), utils::modifyList(defaults, own)))
    }
  }
  size <- point_size(panel)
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

axis_style <- function() {
  list(las = 1L, tcl = -0.25, mgp = c(2.6, 0.6, 0), fg = "grey60", col.axis = ink$text)
}

# An empty frame that holds all of the panel's layers, with a light grid.
open_panel <- function(panel, settings) {
  layers <- unname(Filter(is.data.frame, panel[names(panel) != "rug"]))
  x <- do.call(c, lapply(layers, `[[`, "x"))
  y <- panel$surface$y %||% unlist(lapply(layers, `[`, -1L))
  levels <- levels(layers[[1L]]$x)
  frame <- c(axis_style(), panel[c("xlab", "ylab")], type = "n", bty = "n")
  frame$x <- if (is.null(levels)) range(x, na.rm = TRUE) else c(0.5, length(levels) + 0.5)
  frame["xlim"] <- list(panel$xlim)
  frame$y <- panel$ylim %||% range(y, finite = TRUE)
  frame$log <- if (isTRUE(panel$log_x)) "x"
  frame$xaxt <- if (!is.null(levels)) "n"
  if (!is.null(panel$surface)) {
    frame[c("xaxs", "yaxs", "main", "font.main", "cex.main")] <- list("i", "i", panel$zlab, 1L, 1)
  }
  # Long numbers would run into the axis's label.
  if (max(nchar(format(pretty(frame$y)))) > 4L) {
    frame$las <- 0L
  }
  do.call(graphics::plot, utils::modifyList(frame, settings), quote = TRUE)
  if (!is.null(levels)) {
    draw_levels(levels)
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
      1L, at[own], labels[own],
      tick = FALSE, col.axis = ink$text, mgp = c(0, 0.9 * line - 0.5, 0), gap.axis = 0,
      cex.axis = max(0.6, min(1, lines * room))
    )
  }
}

draw_surface <- function(surface) {
  x <- unique(as.double(surface$x))
  y <- unique(as.double(surface$y))
  z <- matrix(surface$z, length(x))
  # Far from zero, rounding makes a grid too uneven for a raster.
  even <- function(at) max(abs(at)) < 1e5 * diff(range(at))
  raster <- identical(grDevices::dev.capabilities("rasterImage")$rasterImage, "yes")
  graphics::image(
    x, y, z,
    col = surface_colours(), add = TRUE, useRaster = raster && even(x) && even(y)
  )
  if (has_contours(surface)) {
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
    height = bars$value, names.arg = bars$label, horiz = TRUE, border = NA, col = ink$fit,
    xlab = panel$xlab, xlim = range(pretty(c(0, bars$value))), space = 0.4
  )
  do.call(graphics::barplot, utils::modifyList(c(defaults, axis_style()), settings), quote = TRUE)
}
