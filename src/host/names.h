// Users' names and paths, as the library and the command both judge them.
#ifndef HX_HOST_NAMES_H
#define HX_HOST_NAMES_H

#include <stdbool.h>

// Whether XML and HDF5 can hold it: UTF-8 with no control character.
bool hx_is_text(const char *text);

const char *hx_file_name(const char *path); // without its folder

#endif
