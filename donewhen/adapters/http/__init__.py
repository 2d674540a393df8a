"""`donewhen serve`: the JSON API and the web view. It needs the `server` extra."""
