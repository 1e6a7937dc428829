"""Makes decisions one at a time, each as the score advises."""
