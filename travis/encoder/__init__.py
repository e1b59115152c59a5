"""The transformer: tokenization, the network, back ends and export."""
