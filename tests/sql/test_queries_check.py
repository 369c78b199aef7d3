"""The queries of `check`, which reads a build of the files at hand and no publication."""


def test_checked_files_keep_their_order_and_their_own_names(built):
    built.check("""
        given inhouse_runs
            file         line
            inbox/b.csv  2
            inbox/a.csv  10
            inbox/a.csv  9
        expect queries/checked_runs
            file   line
            a.csv  9
            a.csv  10
            b.csv  2
        given prices
            item  line
            b     2
            a     10
            a     9
        expect queries/checked_prices
            line
            9
            10
            2
    """)


def test_a_check_sums_up_workloads_and_says_each_warning_once(built):
    built.check("""
        given workloads workload=w measure=minutes
        given results workload=w run_count=2
            accelerator
            E
            D
            C
            B
            A
            A
        expect queries/checked_workloads result_count=6 run_count=12 accelerators=[A,B,C,D]
        given warnings
            workload  warning
            c         Odd.
            b         Odd.
            a         Slow.
        expect queries/checked_warnings
            message
            'a: Slow.'
            'b and 1 more: Odd.'
    """)


def test_a_price_on_a_name_of_several_generations_is_called_vague(built):
    built.check("""
        given price_spellings
            spelling  variants    candidates  variant_count
            RTX6000   [rtx6000]   [Old,New]   2
            H100      [SXM,PCIe]  [SXM,PCIe]  2
            Zeta      [zeta]      []          0
    """)
    (message,) = built.column("message", "queries/checked_vague_prices")
    assert message.startswith('The accelerator "RTX6000" is vague: it may be Old or New.')
