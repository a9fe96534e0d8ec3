# Methods for other packages' generics register themselves through NAMESPACE. parsnip also keeps a
# database of models, which is filled in whichever package loads first, without loading parsnip.
# marginaleffects keeps its list of classes in an option.
.onLoad <- function(libname, pkgname) {
  the$loaded_by <- Sys.getpid()
  classes <- union(getOption("marginaleffects_model_classes"), "kernridge")
  options(marginaleffects_model_classes = classes)
  setHook(packageEvent("parsnip", "onLoad"), register_with_parsnip)
  if (isNamespaceLoaded("parsnip")) register_with_parsnip()
}

.onUnload <- function(libpath) {
  release_grid()
  event <- packageEvent("parsnip", "onLoad")
  others <- Filter(function(hook) !identical(hook, register_with_parsnip), getHook(event))
  setHook(event, others, "replace")
}
