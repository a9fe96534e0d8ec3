# Methods for other packages' generics register themselves through NAMESPACE. parsnip also keeps a
# database of models, which is filled in whichever package loads first, without loading parsnip.
.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("parsnip", "onLoad"), register_with_parsnip)
  if (isNamespaceLoaded("parsnip")) register_with_parsnip()
}

.onUnload <- function(libpath) {
  release_grid()
  event <- packageEvent("parsnip", "onLoad")
  others <- Filter(function(hook) !identical(hook, register_with_parsnip), getHook(event))
  setHook(event, others, "replace")
}
