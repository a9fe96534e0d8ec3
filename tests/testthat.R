library(testthat)
library(kernridge)

test_check("kernridge")
