# What `orca-dag demo` runs. The pauses are only there to let you watch.
objective: Build and publish a small almanac of numbers
engine: local
isolation: shared
max_parallel: 3
tasks:
  - id: outline
    title: Lay out the folders
    run: |
      mkdir -p data site && echo "made data/ and site/"
      sleep 1

  - id: primes
    title: Sieve the primes below 50,000
    needs: outline
    estimate: 4s
    run: |
      awk 'BEGIN { for (n = 2; n < 50000; n++) if (!out[n]) { print n; for (m = n * n; m < 50000; m += n) out[m] = 1 } }' > data/primes
      for limit in 100 1000 10000 50000; do
        echo "below $limit: $(awk -v limit=$limit '$1 < limit + 0' data/primes | wc -l) primes"
        sleep 1
      done

  - id: fibonacci
    title: Grow the Fibonacci numbers
    needs: outline
    estimate: 2s
    run: |
      awk 'BEGIN { a = 1; b = 2; while (a < 50000) { print a; c = a + b; a = b; b = c } }' > data/fibonacci
      sleep 2 && echo "the largest is $(tail -n 1 data/fibonacci)"

  - id: collatz
    title: Find the longest Collatz flight
    needs: outline
    estimate: 3s
    retries: 1
    run: |
      sleep 1
      if [ ! -e data/warmed-up ]; then
        touch data/warmed-up && echo "this task fails once, to show a retry" && exit 1
      fi
      awk 'BEGIN { for (s = 1; s < 10000; s++) { k = 0; for (n = s; n > 1; k++) n = n % 2 ? 3 * n + 1 : n / 2; if (k > best) { best = k; from = s } }
                   print from, best }' > data/collatz
      sleep 1 && awk '{ print $1 " takes " $2 " steps" }' data/collatz

  - id: twins
    title: Pair up the twin primes
    needs: primes
    run: |
      awk '$1 - last == 2 && last { print last, $1 } { last = $1 }' data/primes > data/twins
      sleep 2 && echo "$(wc -l < data/twins) pairs"

  - id: both
    title: Keep the prime Fibonacci numbers
    needs: [primes, fibonacci]
    run: |
      grep -Fxf data/fibonacci data/primes | tee data/both
      sleep 1

  - id: page
    title: Write the page
    needs: [twins, both, collatz]
    run: |
      { echo "<h1>An almanac of numbers</h1>"
        echo "<p>There are $(wc -l < data/primes) primes below 50,000, with $(wc -l < data/twins) pairs of twins."
        echo "<p>These are Fibonacci numbers too: $(tr '\n' ' ' < data/both)"
        awk '{ print "<p>Below 10,000, the longest Collatz flight starts at " $1 " and takes " $2 " steps." }' data/collatz
      } | tee site/index.html
      sleep 1

  - id: proofread
    title: Check the figures
    needs: page
    run: |
      grep -q '5133 primes' site/index.html && grep -q 'starts at 6171' site/index.html && sleep 1 && echo "the figures are right"

  - id: publish
    title: Publish
    needs: proofread
    gate: Publish the almanac?
    run: |
      cp -R site published && sleep 1 && echo "$ORCA_DAG_ANSWER: see $PWD/published/index.html"
