/* The field numbers that we use of an XSpace, the profile that TensorBoard and XProf read.
 * They are those of tsl/profiler/protobuf/xplane.proto in XLA's repository. */
#pragma once

enum {
    XSPACE_PLANES = 1,
    XSPACE_WARNINGS = 3,
    XSPACE_HOSTNAMES = 4,

    XPLANE_ID = 1,
    XPLANE_NAME = 2,
    XPLANE_LINES = 3,
    XPLANE_EVENT_METADATA = 4,
    XPLANE_STAT_METADATA = 5,
    XPLANE_STATS = 6,

    XLINE_ID = 1,
    XLINE_NAME = 2,
    XLINE_EVENTS = 4,
    XLINE_DISPLAY_NAME = 11,

    XEVENT_METADATA_ID = 1,
    XEVENT_OFFSET_PS = 2,
    XEVENT_DURATION_PS = 3,
    XEVENT_STATS = 4,

    XSTAT_METADATA_ID = 1,
    XSTAT_DOUBLE = 2,
    XSTAT_UINT64 = 3,
    XSTAT_INT64 = 4,
    XSTAT_STRING = 5,
    XSTAT_REFERENCE = 7,

    /* Both kinds of metadata, and the entries of the maps that hold them. */
    XMETADATA_ID = 1,
    XMETADATA_NAME = 2,
    XMETADATA_STATS = 5,
    XMAP_KEY = 1,
    XMAP_VALUE = 2,
};
