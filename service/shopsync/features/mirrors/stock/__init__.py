"""Lets a mirror share the shop's stock: reads its sales, and keeps its figures right while they are booked."""
