"""Usage: read_perfetto.py TRACE

Reads a trace with Perfetto's protobuf classes, and prints its slices, flows and counters as JSON.
Fails on what Perfetto would drop or misplace: an unknown field, track or text, or an unmatched end.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb  # type: ignore[import-untyped,unused-ignore]

Row = dict[str, Any]


def parse(data: bytes) -> Any:
    trace = pb.Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is unknown to Perfetto"
    assert trace.packet[0].sequence_flags & pb.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
    assert {packet.trusted_packet_sequence_id for packet in trace.packet} == {1}
    return trace


class Reader:
    def __init__(self) -> None:
        self.tracks: dict[int, Row] = {}
        self.processes: dict[int, str] = {}
        self.tids: set[int] = set()
        self.texts: dict[tuple[str, int], str] = {}
        self.events: list[tuple[int, Any, Row]] = []

    def add_track(self, track: Any) -> None:
        assert track.uuid and track.uuid not in self.tracks
        if track.HasField("process"):
            assert track.process.pid not in self.processes
            owner = name = self.processes[track.process.pid] = track.process.process_name
        elif track.HasField("thread"):
            assert track.thread.tid not in self.tids
            self.tids.add(track.thread.tid)
            owner, name = self.processes[track.thread.pid], track.thread.thread_name
        else:
            owner = self.tracks[track.parent_uuid]["track"] if track.parent_uuid else ""
            name = track.name
        self.tracks[track.uuid] = {"owner": owner, "track": name}
        if track.HasField("counter"):
            self.tracks[track.uuid]["unit"] = track.counter.unit_name

    def add_packet(self, packet: Any) -> None:
        for table, entries in packet.interned_data.ListFields():
            for entry in entries:
                assert entry.iid and (table.name, entry.iid) not in self.texts
                self.texts[table.name, entry.iid] = entry.str.decode() if hasattr(entry, "str") else entry.name
        if packet.HasField("track_descriptor"):
            self.add_track(packet.track_descriptor)
        if packet.HasField("track_event"):
            assert packet.HasField("timestamp")
            event = packet.track_event
            row = self.tracks[event.track_uuid] | {"start_ns": packet.timestamp}
            assert ("unit" in row) == (event.type == event.TYPE_COUNTER)
            if event.type in (event.TYPE_SLICE_BEGIN, event.TYPE_INSTANT):
                row |= self.described(event)
            self.events.append((packet.timestamp, event, row))

    def described(self, event: Any) -> Row:
        def value(argument: Any) -> Any:
            if argument.HasField("uint_value"):
                return argument.uint_value
            return self.texts["debug_annotation_string_values", argument.string_value_iid]

        return {
            "name": self.texts["event_names", event.name_iid],
            "category": self.texts["event_categories", event.category_iids[0]],
            "arguments": {
                self.texts["debug_annotation_names", it.name_iid]: value(it) for it in event.debug_annotations
            },
        }

    def tables(self) -> Row:
        """Follows the events in the order of time, as Perfetto does. A flow is a pair of places in `slices`."""
        slices: list[Row] = []
        flows, counters = [], []
        begun: dict[int, list[Row]] = defaultdict(list)
        flow_tails: dict[int, int] = {}
        for time_ns, event, row in sorted(self.events, key=lambda item: item[0]):
            stack = begun[event.track_uuid]
            if event.type == event.TYPE_COUNTER:
                counters.append(row | {"value": event.double_counter_value})
            elif event.type == event.TYPE_SLICE_END:
                stack[-1]["duration_ns"] = time_ns - stack[-1]["start_ns"]
                stack.pop()
            else:
                for flow in [*event.flow_ids, *event.terminating_flow_ids]:
                    if flow in flow_tails:
                        flows.append((flow_tails.pop(flow), len(slices)))
                flow_tails |= dict.fromkeys(event.flow_ids, len(slices))
                slices.append(row | {"duration_ns": 0, "within": [outer["name"] for outer in stack]})
                if event.type == event.TYPE_SLICE_BEGIN:
                    stack.append(slices[-1])
        assert not any(begun.values()), "a slice never ends"
        return {"processes": list(self.processes.values()), "slices": slices, "flows": flows, "counters": counters}


def main() -> None:
    reader = Reader()
    for packet in parse(Path(sys.argv[1]).read_bytes()).packet:
        reader.add_packet(packet)
    print(json.dumps(reader.tables()))


main()
