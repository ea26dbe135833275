from incubator.report.portfolio import print_result

__all__ = ["print_result"]
