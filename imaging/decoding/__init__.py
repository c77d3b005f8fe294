"""Files in, frames out. Use `decoder.Decoder`: the modules that parse files run only in its subprocess."""
