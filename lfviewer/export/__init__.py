"""Pictures, videos, depth files and quilts.

Each export is a job that returns the path it wrote. Closed early, it leaves nothing behind.
"""
