# Runs the groups named on the command line. Start it through bench/run.

source("tools/helpers.R")
for (file in list.files("bench/lib", full.names = TRUE)) source(file)
for (file in Sys.glob("bench/accuracy*.R")) source(file)

speed_groups <- c("exact", "tuning", "large", "shards", "inference", "r-peers", "survey", "methods")
accuracy_groups <- c(accuracy = "regression", classification = "classification")

arguments <- commandArgs(trailingOnly = TRUE)
pattern_at <- which(arguments == "--only") + 1
options(
  bench.pattern = paste(arguments[pattern_at], collapse = "|"),
  bench.peers_only = "--peers-only" %in% arguments,
  bench.reuse_peers = "--reuse-peers" %in% arguments
)
groups <- arguments[setdiff(seq_along(arguments), pattern_at)]
groups <- setdiff(groups, c("--only", "--peers-only", "--reuse-peers"))
unknown <- setdiff(groups, c(speed_groups, "frameworks", "interrupts", names(accuracy_groups)))
if (length(unknown) > 0) stop("Unknown argument ", toString(unknown), "; see bench/run --help.")
if (length(groups) == 0) groups <- speed_groups

print_platform()
for (group in groups) {
  task <- accuracy_groups[group]
  if (is.na(task)) report_speed(group) else report_accuracy(unname(task))
}
if (getOption("bench.failed", FALSE)) quit(status = 1)
