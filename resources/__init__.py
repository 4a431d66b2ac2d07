"""Weights, icons, built-in styles and the sample scene, all made by lfviewer itself."""
