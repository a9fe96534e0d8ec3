# Installs kernridge and what it needs, then fits real data with no settings.
# Run from the repository's root: Rscript tools/demo.R

source("tools/helpers.R")
install_missing("MASS")
install_checkout()
library(kernridge)

held_out <- seq(5, nrow(MASS::Boston), by = 5)
train <- MASS::Boston[-held_out, ]
test <- MASS::Boston[held_out, ]

cat("\n> fit <- kernridge(medv ~ ., train)  # Boston house prices\n")
fit <- kernridge(medv ~ ., train)
print(fit)

cat("\n> predict(fit, test, interval = \"prediction\")\n")
print(head(cbind(observed = test$medv, predict(fit, test, interval = "prediction"))), digits = 3)

test_error <- function(model) sqrt(mean((predict(model, test) - test$medv)^2))
cat(sprintf(
  "\nRMSE on %d held-out rows: kernridge %.2f, lm %.2f\n",
  nrow(test), test_error(fit), test_error(lm(medv ~ ., train))
))
