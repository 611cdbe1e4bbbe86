// Clang reports a part of CUDA that gpuvp lacks as it would a misspelling. These notes tell the two apart.
#pragma once

// Prints a note for each such part that an error among the messages mentions.
void note_missing_features(const char *messages);

// What the NAME of -lNAME belongs to, if that is something that gpuvp lacks. Otherwise NULL.
const char *missing_library(const char *name);
