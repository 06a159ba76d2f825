"""Neural networks: encoders, one trainer, and one module per adaptation method."""
