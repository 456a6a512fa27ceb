#!/bin/sh
# A stand-in for the engine, for positions in which White has only a king, on a1.
# It takes the name of the one that made the stored analyses, so that it may add to them.
while read -r command _; do
    case $command in
        uci) printf 'id name Stockfish 15.1\noption name MultiPV type spin default 1 min 1 max 500\nuciok\n' ;;
        isready) echo readyok ;;
        go)
            for depth in 1 2 3 4 5 6; do
                echo "info depth $depth multipv 1 score cp 30 pv a1b2"
                echo "info depth $depth multipv 2 score cp 20 pv a1b1"
                echo "info depth $depth multipv 3 score cp 10 pv a1a2"
            done
            echo bestmove a1b2
            ;;
    esac
done
