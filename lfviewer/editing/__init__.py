"""The document: a source light field, its non-destructive edits and the project file."""

PROJECT_SUFFIX = ".lfproj"
