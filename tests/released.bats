#!/usr/bin/env bats
# A capture of each released format version keeps opening, whole. Never remake one: add the next.

load reading

setup() { enter_test_directory; }

@test "a version 1 capture, with every kind of record, reads as it did" {
    trace2json "$REPOSITORY/tests/captures/v1.trc" -o v1.json
    same "$(jq -c '.metadata | [.complete, .lost_events]' v1.json)" "[true,5]"
    same "$(events v1.json '[.ph, .cat, .name, .ts, .dur, .args]' | LC_ALL=C sort)" \
        <"$REPOSITORY/tests/captures/v1.events"
}
