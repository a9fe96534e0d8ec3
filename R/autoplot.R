utils::globalVariables(".data")

#' @rdname plot.kernridge
#' @exportS3Method ggplot2::autoplot
autoplot.kernridge <- function( # nolint: object_name_linter.
  object,
  which = NULL,
  variables = NULL,
  response = NULL,
  level = 0.95,
  ...
) {
  check_no_dots(...)
  panels <- figure_data(object, which, variables, response, level)
  first <- panels[[1L]]
  figure <- if (length(panels) > 1L) faceted_figure(panels) else single_figure(first)
  figure +
    (if (!is.null(first$ylim)) ggplot2::expand_limits(y = first$ylim)) +
    (if (!is.null(first$xlim)) ggplot2::expand_limits(x = first$xlim)) +
    ggplot2::labs(x = if (length(panels) == 1L) first$xlab, y = first$ylab, caption = first$note) +
    ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      plot.caption = ggplot2::element_text(colour = ink$text),
      strip.placement = "outside",
      strip.text = ggplot2::element_text(size = ggplot2::rel(1))
    )
}

single_figure <- function(panel) {
  if (!is.null(panel$bars)) {
    bars <- panel$bars
    bars$label <- factor(bars$label, rev(bars$label))
    mapping <- ggplot2::aes(.data$value, .data$label)
    return(ggplot2::ggplot(bars, mapping) + ggplot2::geom_col(fill = ink$fit, width = 0.7))
  }
  ggplot2::ggplot(panel$surface %||% panel$points %||% panel$line %||% panel$ranges) +
    (if (!is.null(panel$surface)) surface_geoms(panel)) +
    panel_geoms(panel) +
    (if (is.factor(panel$ranges$x)) ggplot2::guides(x = level_guide(list(panel), 45L))) +
    (if (isTRUE(panel$log_x)) ggplot2::scale_x_log10())
}

# Labels take turns on two lines if any panel's levels need more than `room` characters.
level_guide <- function(panels, room) {
  needs <- function(panel) nlevels(panel$ranges$x) * max(0L, nchar(levels(panel$ranges$x)))
  ggplot2::guide_axis(n.dodge = 1L + any(vapply(panels, needs, 0L) > room), check.overlap = TRUE)
}

surface_geoms <- function(panel) {
  list(
    ggplot2::geom_raster(ggplot2::aes(.data$x, .data$y, fill = .data$z), interpolate = TRUE),
    if (has_contours(panel$surface)) {
      ggplot2::geom_contour(ggplot2::aes(.data$x, .data$y, z = .data$z), colour = "#26262680")
    },
    ggplot2::scale_fill_gradientn(panel$zlab, colours = surface_colours()),
    ggplot2::coord_cartesian(expand = FALSE)
  )
}

panel_geoms <- function(panel) {
  place <- ggplot2::aes(.data$x, .data$y)
  span <- ggplot2::aes(.data$x, ymin = .data$lower, ymax = .data$upper)
  geom <- function(make, mapping, layer, ...) {
    if (NROW(panel[[layer]]) > 0L) make(mapping, panel[[layer]], ..., na.rm = TRUE)
  }
  size <- 2 * point_size(panel)
  guide <- panel$guide
  list(
    geom(ggplot2::geom_ribbon, span, "outer_band", fill = ink$outer_band),
    geom(ggplot2::geom_ribbon, span, "band", fill = ink$band),
    if (!is.null(guide)) {
      ggplot2::geom_abline(intercept = guide[[1L]], slope = guide[[2L]], colour = ink$text, lty = 2)
    },
    geom(ggplot2::geom_rug, ggplot2::aes(.data$x), "rug", colour = "#26262640"),
    geom(ggplot2::geom_point, place, "points", colour = ink$point, shape = 16L, size = size),
    geom(ggplot2::geom_line, place, "line", colour = ink$fit, linewidth = 0.8),
    geom(ggplot2::geom_linerange, span, "ranges", colour = ink$fit, linewidth = 0.8),
    geom(ggplot2::geom_point, place, "ranges", colour = ink$fit, size = 2),
    geom(ggplot2::geom_point, place, "marker", colour = ink$accent, size = 3)
  )
}

# Facets share one kind of scale, while variables may be numbers, dates or factors. So panel k is
# laid out on [2k, 2k + 1], and the axis finds each panel's ticks by where it is.
faceted_figure <- function(panels) {
  titles <- make.unique(vapply(panels, `[[`, "", "xlab"))
  columns <- panel_layout(length(panels))[[2L]]
  guide <- level_guide(panels, 60L / columns)
  panels <- Map(lay_out_panel, panels, seq_along(panels), list(titles))
  names <- stats::setNames(nm = c("line", "band", "ranges", "rug", "ticks", "edges"))
  layers <- lapply(names, function(name) do.call(rbind, lapply(panels, `[[`, name)))
  ticks <- layers$ticks
  ggplot2::ggplot(layers$line %||% layers$ranges) +
    ggplot2::geom_blank(ggplot2::aes(.data$x), layers$edges) +
    panel_geoms(layers) +
    ggplot2::scale_x_continuous(breaks = ticks$x, labels = ticks$label, guide = guide) +
    ggplot2::facet_wrap("variable", ncol = columns, scales = "free_x", strip.position = "bottom")
}

lay_out_panel <- function(panel, k, titles) {
  x <- (panel$line %||% panel$ranges)$x
  limits <- range(as.double(x)) + if (is.factor(x) || length(x) == 1L) c(-0.5, 0.5) else 0
  ticks <- if (is.factor(x)) x else pretty(x, 4L)
  labels <- attr(ticks, "labels") %||% trimws(format(ticks))
  inside <- as.double(ticks) >= limits[[1L]] & as.double(ticks) <= limits[[2L]]
  panel$ticks <- data.frame(x = as.double(ticks), label = labels)[inside, ]
  panel$edges <- data.frame(x = limits)
  lapply(Filter(is.data.frame, panel), function(layer) {
    layer$x <- 2 * k + (as.double(layer$x) - limits[[1L]]) / diff(limits)
    layer$variable <- factor(rep(titles[[k]], nrow(layer)), titles)
    layer
  })
}
