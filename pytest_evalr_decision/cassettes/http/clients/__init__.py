"""Catching the requests of each HTTP client, below the layers at which mocks and vcrpy catch them."""
