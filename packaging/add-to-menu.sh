#!/bin/sh
# Put the bundle that holds this script into the user's application menu.
set -eu
bundle=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$share/applications" "$share/icons/hicolor/scalable/apps"
cp "$bundle/lfviewer.svg" "$share/icons/hicolor/scalable/apps/"

# A desktop entry escapes its command twice, once as an argument and once as a string.
program=$(printf '%s' "$bundle/lfviewer" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$bundle/lfviewer.desktop"
    printf 'Exec="%s" open %%f\n' "$program"
} > "$share/applications/lfviewer.desktop"
echo "Added $share/applications/lfviewer.desktop"
