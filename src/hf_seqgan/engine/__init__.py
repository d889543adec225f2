"""Two models on the stock `Trainer` loop. Every workaround for that loop is in this package."""
