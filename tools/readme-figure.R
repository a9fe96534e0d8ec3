# Draws the README's picture with the installed kernridge.
# Run from the repository's root: Rscript tools/readme-figure.R

library(kernridge)

crash <- MASS::mcycle
fit <- kernridge(accel ~ times, crash)
grid <- data.frame(times = seq(min(crash$times), max(crash$times), length.out = 400))
band <- predict(fit, grid, interval = "confidence")

png("man/figures/README-fit.png", width = 1400, height = 600, res = 170)
par(mar = c(4, 4.2, 2, 0.5), las = 1, bty = "l")
plot(crash, type = "n", xlab = "Milliseconds after impact", ylab = "Head acceleration (g)")
title("kernridge(accel ~ times, MASS::mcycle)", family = "mono", font.main = 1, cex.main = 1)
outline <- c(band[, "lwr"], rev(band[, "upr"]))
polygon(c(grid$times, rev(grid$times)), outline, col = "#CCE3F0", border = NA)
points(crash, pch = 20, cex = 0.8, col = "grey25")
lines(grid$times, band[, "fit"], col = "#0072B2", lwd = 2.5)
legend(
  "bottomright",
  c("fit", "95% confidence interval"),
  col = c("#0072B2", "#CCE3F0"),
  lwd = c(2.5, 10),
  bty = "n"
)
invisible(dev.off())
