# How each kind of kernel reaches the C++ core: as a profile of a pairing of points.
#   parameters  those that can be NULL, and so estimated
#   pairing     "euclidean" (squared), "manhattan", "product" or "tanimoto"
#   profile     function(leaf): the shape in src/simd/primitives.h, and its constants
#   stretch     function(leaf): what coordinates are multiplied by, besides any length scale
#   raw         whether it reads unscaled columns
#   embed       function(leaf, input, x): other coordinates to use in place of the columns x
new_kernel_type <- function(
  parameters = character(),
  pairing = "product",
  profile = function(leaf) new_profile("power"),
  stretch = function(leaf) 1,
  raw = FALSE,
  embed = NULL
) {
  list(
    parameters = parameters,
    pairing = pairing,
    profile = profile,
    stretch = stretch,
    raw = raw,
    embed = embed
  )
}

new_profile <- function(shape, exponent = 1, offset = 0) {
  list(shape = shape, exponent = exponent, offset = offset)
}

exponential_profile <- function(leaf) new_profile("exponential")
gaussian_stretch <- function(leaf) sqrt(0.5)

kernel_types <- list(
  rbf = new_kernel_type("lengthscale", "euclidean", exponential_profile, gaussian_stretch),
  matern = new_kernel_type(
    c("nu", "lengthscale"),
    "euclidean",
    profile = function(leaf) new_profile(paste0("matern", 2 * leaf$nu, "2")),
    stretch = function(leaf) sqrt(2 * leaf$nu)
  ),
  laplace = new_kernel_type("lengthscale", "manhattan", exponential_profile),
  rational_quadratic = new_kernel_type(
    c("alpha", "lengthscale"),
    "euclidean",
    profile = function(leaf) new_profile("rational_quadratic", leaf$alpha),
    stretch = gaussian_stretch
  ),
  # The periodic kernel is the Gaussian kernel of points on circles.
  periodic = new_kernel_type(
    c("period", "lengthscale"),
    "euclidean",
    exponential_profile,
    gaussian_stretch,
    raw = TRUE,
    embed = function(leaf, input, x) {
      turns <- periodic_turns(leaf, input, x)
      cbind(cospi(2 * turns), sinpi(2 * turns))
    }
  ),
  linear = new_kernel_type("offset", profile = function(leaf) new_profile("power", 1, leaf$offset)),
  polynomial = new_kernel_type(
    c("degree", "gamma", "offset"),
    profile = function(leaf) new_profile("power", leaf$degree, leaf$offset),
    stretch = function(leaf) sqrt(leaf$gamma)
  ),
  cosine = new_kernel_type(raw = TRUE, embed = function(leaf, input, x) unit_rows(x)),
  tanimoto = new_kernel_type(pairing = "tanimoto", raw = TRUE),
  features = new_kernel_type(raw = TRUE, embed = function(leaf, input, x) {
    call_feature_map(leaf, input, x)
  }),
  "function" = new_kernel_type(raw = TRUE),
  precomputed = new_kernel_type(raw = TRUE),
  lookup = new_kernel_type(raw = TRUE)
)

periodic_turns <- function(leaf, input, x) {
  periods <- for_columns(leaf$period, input)
  (as.matrix(x) - by_column(input$origin, nrow(x))) / by_column(periods, nrow(x))
}

# A parameter that may have a value for each predictor, spread over their columns.
for_columns <- function(values, input) if (length(values) == 1L) values else values[input$predictor]

unit_rows <- function(x) {
  squares <- if (is_sparse(x)) function(x) Matrix::rowSums(x * x) else row_squares
  shrink <- function(x, sizes) x * replace(1 / sizes, sizes == 0, 0)
  sizes <- squares(x)
  if (any(sizes < 1e-200 | sizes > 1e200)) {
    # the squares may have overflowed or vanished
    x <- shrink(x, if (is_sparse(x)) Matrix::rowSums(abs(x)) else rowSums(abs(x)))
    sizes <- squares(x)
  }
  shrink(x, sqrt(sizes))
}

call_feature_map <- function(leaf, input, x) {
  dimnames(x) <- list(NULL, input$names)
  features <- as_user_matrix(leaf$phi(x), nrow(x), "phi")
  if (!is.null(input$width) && ncol(features) != input$width) {
    abort(c(
      "{.arg phi} returned {ncol(features)} feature{?s} for some rows, {input$width} for others.",
      i = "Each row's features must depend on that row alone."
    ))
  }
  features
}

call_kernel_function <- function(f, x, z) {
  values <- if (isS4(f)) kernlab::kernelMatrix(f, as.matrix(x), as.matrix(z))@.Data else f(x, z)
  values <- as_user_matrix(values, nrow(x), "f")
  if (ncol(values) != nrow(z)) {
    abort("{.arg f} must return a column for each row of {.arg z}: {nrow(z)}, not {ncol(values)}.")
  }
  values
}

as_user_matrix <- function(values, rows, arg) {
  if (isS4(values) || is.data.frame(values)) {
    values <- as.matrix(values)
  }
  if (!is.numeric(values) && !is.logical(values)) {
    abort("{.arg {arg}} must return a numeric matrix, not {describe_value(values)}.")
  }
  if (is.null(dim(values))) {
    dim(values) <- if (rows == 1L) c(1L, length(values)) else c(length(values), 1L)
  }
  if (nrow(values) != rows) {
    abort("{.arg {arg}} must return a row for each row of {.arg x}: {rows}, not {nrow(values)}.")
  }
  storage.mode(values) <- "double"
  if (!all_finite(values)) {
    abort("{.arg {arg}} returned missing or infinite values.")
  }
  unclass(values)
}
