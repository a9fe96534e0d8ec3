# Build with tools/site.R, which turns the pages in docs/ into articles.
destination: site

template:
  bootstrap: 5

home:
  sidebar: false

news:
  cran_dates: false

reference:
- title: Fit
  contents:
  - kernridge
  - kernridge_control
  - kernridge_shards
  - update.kernridge
- title: Kernels
  contents:
  - kernel_rbf
  - kernel_linear
  - kernel_function
  - kernel_sum
  - kernel_matrix
- title: Predict and interpret
  contents:
  - predict.kernridge
  - summary.kernridge
  - average_effects
  - plot.kernridge
  - coef.kernridge
  - residuals.kernridge
  - simulate.kernridge
- title: Classify
  contents:
  - kernridge_classifier
  - predict.kernridge_classifier
  - summary.kernridge_classifier
- title: Frameworks
  contents:
  - kernel_ridge
  - param_lengthscale
  - kernridge_caret
  - kernridge-tidiers
  - kernridge-marginaleffects
  - kernridge-butcher
- title: The package
  contents:
  - kernridge-package
  - kernridge-default
  - kernridge-repeats
  - kernridge-limits

articles:
- title: Using kernridge
  navbar: ~
  contents:
  - kernridge
  - intervals-and-effects
  - large-data
  - frameworks
  - conversions
- title: How it works
  navbar: How it works
  contents:
  - kernel-trick
  - primal-and-dual
- title: Worked examples
  navbar: Worked examples
  contents:
  - articles/genomic-prediction
  - articles/spectra
  - articles/spatial-surface
  - articles/seasonal-series
- title: Mathematics
  contents:
  - articles/model
  - articles/iterative
  - articles/nystrom
  - articles/tuning
  - articles/repeats
  - articles/default-kernel
  - articles/uncertainty
  - articles/effects
  - articles/classification
- title: The project
  contents:
  - articles/performance
  - articles/cost-model
  - articles/design
