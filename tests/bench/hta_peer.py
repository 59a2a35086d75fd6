"""hta_peer.py FOLDER: HolisticTraceAnalysis's breakdowns of a folder of traces.
Prints the CPU seconds that its imports took."""

import importlib
import sys
import time

if __name__ == "__main__":
    hta = importlib.import_module("hta.trace_analysis")
    print(f"imports: {time.process_time()}")
    analysis = hta.TraceAnalysis(trace_dir=sys.argv[1])
    analysis.get_temporal_breakdown(visualize=False)
    analysis.get_gpu_kernel_breakdown(visualize=False)
    analysis.get_idle_time_breakdown(ranks=list(analysis.t.traces), visualize=False)
    analysis.get_comm_comp_overlap(visualize=False)
