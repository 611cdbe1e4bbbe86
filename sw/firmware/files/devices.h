// The files of /dev that the firmware serves itself. /proc and /sys are here too, and are empty.
#pragma once

#include "sw/firmware/files/file.h"

extern const struct file_system device_file_system;

bool devices_cover(const char *absolute_path);

// The `status` of any device.
long device_status(struct file *file, struct file_status *status);

// /dev/urandom, which gives each process the same bytes in every run.
extern const struct file_type random_device;
