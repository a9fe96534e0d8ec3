# The R end of call_engine(): makes one call and saves its value.

for (file in list.files("bench/lib", full.names = TRUE)) source(file)
folder <- commandArgs(trailingOnly = TRUE)
request <- readRDS(file.path(folder, "call.rds"))
value <- do.call(request[[1]], request[[2]], quote = TRUE)
saveRDS(value, file.path(folder, "result", "value.rds"), compress = FALSE)
