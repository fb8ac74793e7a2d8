"""The toolkit for kernels: compiling and caching, structs, bit tricks and threads."""
