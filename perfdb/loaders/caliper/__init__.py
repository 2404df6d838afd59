"""Caliper: .cali streams and the JSON that cali-query writes."""
