"""How a transformer's hidden states become one vector for each text."""
